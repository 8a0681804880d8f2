AVAILABLE_ISAS: tuple[str, ...]
ISA: str
VECTORS: str
