// Two workers, each with its own element of a shared array.
const threads = require("worker_threads");

if (threads.isMainThread) {
  const readings = new Uint32Array(new SharedArrayBuffer(8));
  [0, 1].forEach((me) => new threads.Worker(__filename, { workerData: [readings, me] }));
} else {
  const [readings, me] = threads.workerData;
  for (let step = 0; step < 15_000_000; step++) Atomics.add(readings, me, 1);
}
