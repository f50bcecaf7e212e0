"""Attaching to a real server under load."""

import shutil
import socket
import threading
from pathlib import Path

import pytest
from harness import amdmem, amdmem_json
from recorded import can_record, closing_line, perf_reads, record, started, wait_until

BATCH = b"set key 0 0 5\r\nvalue\r\n" + b"get key\r\n" * 200
REPLY = b"STORED\r\n" + b"VALUE key 0 5\r\nvalue\r\nEND\r\n" * 200


def exchange(connection: socket.socket) -> bool:
    connection.sendall(BATCH)
    return connection.makefile("rb").read(len(REPLY)) == REPLY


@can_record
@pytest.mark.full
@pytest.mark.skipif(not shutil.which("memcached"), reason="needs memcached")
def test_memcached_is_profiled_and_unharmed(tmp_path: Path, out: Path) -> None:
    # The server picks a free port on loopback, and writes its number here.
    ports = tmp_path / "ports"
    command = ["memcached", "-l", "127.0.0.1", "-p", -1, "-U", 0, "-t", 4, "-u", "root"]
    with started(*command, env={"MEMCACHED_PORT_FILENAME": str(ports)}) as server:
        wait_until(ports.exists)
        address = ("127.0.0.1", int(ports.read_text().split()[-1]))
        replies: list[bool] = []
        done = threading.Event()

        def load() -> None:
            with socket.create_connection(address, timeout=60) as connection:
                while not done.is_set():
                    replies.append(exchange(connection))

        clients = [threading.Thread(target=load) for _ in range(4)]
        for client in clients:
            client.start()
        try:
            result = record(out, "-p", server.pid, "--duration", 5, "--call-graph", "dwarf")
        finally:
            done.set()
            for client in clients:
                client.join()
        with socket.create_connection(address, timeout=60) as connection:
            assert exchange(connection) and all(replies) and server.poll() is None

    kept, _, lost = closing_line(result.stderr)
    assert kept > 200 and lost == 0
    (event,) = amdmem_json("report", "-i", out, "--sort", "tid")["events"]
    assert len(event["rows"]) >= 4
    report = amdmem("report", "-i", out, "-g", "--sort", "dso,symbol").stdout
    assert "pthread_mutex_" in report and "event_base_loop" in report
    perf_reads(out, ["report --stdio --no-inline"])
