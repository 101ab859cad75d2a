"""The process that starts the embedded server and stops it once nobody needs it.

It runs as a script in the server's folder, in a session of its own, so that neither Ctrl-C nor the death of
the client that launched it touches the server. It imports only the standard library, to start quickly.

Who is alive is told by three file locks, which the kernel gives up however their holders end:

    CLIENTS  shared by the attached processes; taken whole to stop the server, so that newcomers wait
    KEEPER   held by this process
    SERVER   inherited by every Postgres process
"""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

CLIENTS, KEEPER, SERVER = "clients.lock", "keeper.lock", "server.lock"
DATA, LOG, STAY = "data", "server.log", "stay"
OWNER, DATABASE, DEFAULT_PORT = "ssgdb", "postgres", 5432
LINGER_S = 1.5  # commands typed or scripted in a row share one start
TICK_S = 0.1

SETTINGS = {
    # Relative to the data folder: private, short whatever the home's path, and a server that outlives its
    # deleted home can't unlink its successor's socket.
    "unix_socket_directories": ".",
    "max_connections": "200",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "2GB",
    "min_wal_size": "32MB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "random_page_cost": "1.1",
    "io_method": "sync",
    "max_logical_replication_workers": "0",
    "jit": "off",
    "client_connection_check_interval": "500ms",  # a killed client's query ends, and its locks go
    "log_min_error_statement": "panic",  # statements may quote secrets
    "log_checkpoints": "off",
}


def lock(path: Path, kind: int = fcntl.LOCK_EX | fcntl.LOCK_NB) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another is in the way."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, kind)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def held(path: Path, against: int = fcntl.LOCK_SH) -> bool:
    """Whether somebody holds the lock. Makes no file, which would foil one who is deleting the home."""
    try:
        with path.open("r+b") as file:
            fcntl.flock(file, against | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


class Postmaster:
    """What a server that has finished starting says of itself."""

    def __init__(self, lines: list[bytes]) -> None:
        self.pid, self.port, self.on_loopback = int(lines[0]), int(lines[3]), bool(lines[5])

    @classmethod
    def read(cls, folder: Path) -> "Postmaster | None":
        with suppress(FileNotFoundError):
            lines = (folder / DATA / "postmaster.pid").read_bytes().split(b"\n")
            if len(lines) > 7 and lines[7].startswith(b"ready") and held(folder / SERVER):
                return cls(lines)
        return None

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)


def disguise(binaries: Path) -> tuple[list[str], int]:
    """The command prefix under which Postgres agrees to run, and the user who then owns its files.

    Postgres refuses root. Either prefix shows it another user id, yet lets it reach a home and programs
    below folders that only root may enter, so no permission has to be opened. Docker forbids the first.
    """
    if os.geteuid() != 0:
        return [], os.geteuid()
    nobody = pwd.getpwnam("nobody")
    user, group = nobody.pw_uid, nobody.pw_gid
    unshare = f"unshare --user --map-user={user} --map-group={group}"
    setpriv = (
        f"setpriv --reuid={user} --regid={group} --clear-groups --securebits=+no_setuid_fixup "
        "--inh-caps=+dac_override --ambient-caps=+dac_override"
    )
    reaches = ["test", "-w", str(Path.cwd()), "-a", "-x", str(binaries / "postgres")]
    for prefix, owner in ((unshare.split(), 0), (setpriv.split(), user)):
        if shutil.which(prefix[0]) and subprocess.call([*prefix, *reaches], stderr=subprocess.DEVNULL) == 0:
            return prefix, owner
    sys.exit(
        "Postgres refuses to run as root, and neither unshare nor setpriv works here: run as another user"
    )


def initialise(binaries: Path, prefix: list[str]) -> None:
    """Make the cluster aside and rename it, so that a half-made one is never started."""
    draft = Path(f"{DATA}.new")
    shutil.rmtree(draft, ignore_errors=True)
    options = [
        *("--username", OWNER, "--auth-local=trust", "--auth-host=scram-sha-256", "--no-instructions"),
        *("--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
    ]
    if subprocess.call([*prefix, binaries / "initdb", *options, draft], stdout=subprocess.DEVNULL):
        sys.exit(1)
    draft.rename(DATA)


def start(binaries: Path, server_lock: int) -> subprocess.Popen[bytes]:
    prefix, owner = disguise(binaries)
    data = Path(DATA)
    if not data.exists():
        initialise(binaries, prefix)
    if data.stat().st_uid != owner:  # the home was last used under the other disguise
        for path in (*data.rglob("*"), data):
            os.chown(path, owner, pwd.getpwuid(owner).pw_gid, follow_symlinks=False)
    for stale in (data / "postmaster.pid", *data.glob(".s.PGSQL.*")):  # their pid may be another's by now
        stale.unlink(missing_ok=True)
    port = Path(STAY).read_text() if Path(STAY).exists() else ""
    settings = {**SETTINGS, "port": port or DEFAULT_PORT, "listen_addresses": "127.0.0.1" if port else ""}
    options = [f"--{name}={value}" for name, value in settings.items()]
    return subprocess.Popen([*prefix, binaries / "postgres", "-D", data, *options], pass_fds=[server_lock])


def has_sessions(binaries: Path, server: Postmaster, link: Path | None) -> bool:
    """Whether a program that knows nothing of our locks, such as psql, is connected."""
    query = "SELECT 1 FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
    login = ["-h", str(link or Path.cwd() / DATA), "-p", str(server.port), DATABASE, OWNER]
    return bool(subprocess.run([binaries / "psql", "-XAtc", query, *login], capture_output=True).stdout)


def keep(binaries: Path, link: Path | None) -> None:
    """Return when the server is gone. One that an earlier keeper left running is adopted."""
    here = Path()
    while (server_lock := lock(here / SERVER)) is None and not Postmaster.read(here):
        time.sleep(TICK_S / 10)
    child = None
    if server_lock is not None:
        child = start(binaries, server_lock)
        os.close(server_lock)
    server, needed_at = None, time.monotonic()
    while child.poll() is None if child else held(here / SERVER):
        server = server or Postmaster.read(here)
        if not all(Path(name).exists() for name in (CLIENTS, SERVER, f"{DATA}/PG_VERSION")):
            time.sleep(LINGER_S)  # stopping removes files, which would trip whoever is deleting the rest
            break
        if server is None or Path(STAY).exists() or held(here / CLIENTS, against=fcntl.LOCK_EX):
            needed_at = time.monotonic()
        elif time.monotonic() - needed_at > LINGER_S:
            needed_at = time.monotonic()
            if not has_sessions(binaries, server, link) and lock(here / CLIENTS) is not None:
                server.signal(signal.SIGINT)
                lock(here / SERVER, fcntl.LOCK_SH)
                break
        time.sleep(TICK_S)
    # A server that is still alive here has had its home deleted, and has nothing to save.
    if child:
        child.send_signal(signal.SIGQUIT)
        child.wait()
    elif server and not (here / SERVER).exists():
        server.signal(signal.SIGQUIT)


if __name__ == "__main__":
    if os.fork() == 0:  # so that the client has no child to reap
        socket_link = Path(sys.argv[2]) if sys.argv[2] else None
        keep(Path(sys.argv[1]), socket_link)
        if socket_link:
            socket_link.unlink(missing_ok=True)
