"""The records that `memory()` and `config()` return."""

from typing import NamedTuple


class Memory(NamedTuple):
    tensors: int
    bytes: int
    peak_bytes: int
    cached_bytes: int


class Config(NamedTuple):
    version: str
    isa: str
    available_isas: tuple[str, ...]
    vectors: str
    openmp: bool
    num_threads: int
    cache_limit: int
    last_level_cache: int

    def __str__(self) -> str:
        shown = self._asdict() | {
            "available_isas": ", ".join(self.available_isas),
            "openmp": "yes" if self.openmp else "no: this build runs on one thread",
            "cache_limit": f"{self.cache_limit / 2**20:g} MiB",
            "last_level_cache": f"{self.last_level_cache / 2**20:g} MiB",
        }
        return "\n".join(f"{name:<18}{value}" for name, value in shown.items())
