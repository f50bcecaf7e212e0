// Two threads, each with its own field of an enum's variant, inside an Option inside an Arc.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::Arc;

#[allow(dead_code)]
enum Meter {
    Off,
    On { input: AtomicU32, output: AtomicU32 },
}

struct Station {
    meter: Option<Meter>,
}

#[inline(never)]
fn measure(station: &Station, is_input: bool) {
    let Some(Meter::On { input, output }) = &station.meter else { return };
    let repeat = |step: &dyn Fn()| (0..20_000_000).for_each(|_| step());
    if is_input {
        repeat(&|| drop(input.fetch_add(1, Ordering::Relaxed)));
    } else {
        repeat(&|| drop(output.fetch_add(2, Ordering::Relaxed)));
    }
}

fn main() {
    let meter = Some(Meter::On { input: AtomicU32::new(0), output: AtomicU32::new(0) });
    let station = Arc::new(Station { meter });
    std::thread::scope(|scope| {
        scope.spawn(|| measure(black_box(&station), true));
        measure(black_box(&station), false);
    });
}
