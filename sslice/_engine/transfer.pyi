AVAILABLE_ISAS: tuple[str, ...]
ISA: str
VECTORS: str

def set_streaming_traffic(traffic: int) -> int: ...
