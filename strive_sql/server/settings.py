"""The embedded server's postgresql.conf, sized for analytics on this machine."""

import os
from pathlib import Path

from strive_sql.server.home import Home
from strive_sql.server.status import HOST

_MAX_SOCKET_FOLDER_BYTES = 85  # An address holds 103 bytes at worst, the socket's name included.
_CONTAINER_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")


def render(home: Home, port: int) -> str:
    """Return the text of the configuration file."""
    memory_mb = _memory_bytes() // 2**20
    cores = os.cpu_count() or 1
    has_room_for_socket = len(bytes(home.sockets)) <= _MAX_SOCKET_FOLDER_BYTES
    values = {
        "listen_addresses": HOST,
        "port": port,
        "unix_socket_directories": f'"{home.sockets}"' if has_room_for_socket else "",
        # Backends run in the data folder, and a relative address fits however long the home is.
        "strive.worker_address": os.path.relpath(home.worker_socket, home.data.resolve()),
        "shared_buffers": f"{min(max(memory_mb // 4, 128), 8192)}MB",
        "effective_cache_size": f"{memory_mb * 3 // 4}MB",
        "work_mem": f"{min(max(memory_mb // 512, 4), 64)}MB",
        "maintenance_work_mem": f"{min(max(memory_mb // 16, 64), 2048)}MB",
        "max_worker_processes": max(cores, 8),
        "max_parallel_workers": cores,
        "max_parallel_workers_per_gather": min(max(cores // 2, 2), 8),
        "max_parallel_maintenance_workers": min(max(cores // 2, 2), 8),
        "jit": "off",  # Compiling takes longer than a search does.
        "random_page_cost": 1.1,
        "max_wal_size": "4GB",
        "checkpoint_timeout": "15min",
        "log_checkpoints": "off",
        "timezone": "UTC",
        "default_text_search_config": "pg_catalog.english",
    }
    lines = ["# Written at every start. Change settings with ALTER SYSTEM, which overrides these."]
    for name, value in values.items():
        escaped = str(value).replace("'", "''")
        lines.append(f"{name} = '{escaped}'")
    return "\n".join(lines) + "\n"


def _memory_bytes() -> int:
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = _CONTAINER_MEMORY_LIMIT.read_text().strip() if _CONTAINER_MEMORY_LIMIT.exists() else ""
    return min(physical, int(limit)) if limit.isdigit() else physical
