"""Memory for a drawn call, in which a stray access crashes or shows."""

from functools import cache

from arrays import POISON, guarded

from fuzzing.values import fill

# Protecting pages takes longer than a small case, so small buffers use the same arenas again and again.
ARENA_BYTES = 8 << 20
MARGIN_BYTES = 256


@cache
def reused_arena(buffer):
    return guarded((ARENA_BYTES,), "u1", at_end=False)


def fenced_buffer(dice, buffer, nbytes):
    """Poisoned bytes, and the index among them at which `nbytes` are free for arrays.

    One end of that room usually touches a protected page. The other has a margin that shows a stray write.
    """
    slack = 0 if dice.chance(0.7) else dice.pick([1, 1, 2, 4, 8, 8, 16, 24, 32, 48])
    length = slack + nbytes + MARGIN_BYTES
    at_end = dice.chance(0.5)
    if length <= ARENA_BYTES:
        arena = reused_arena(buffer)
        memory = arena[-length:] if at_end else arena[:length]
    else:
        memory = guarded((length,), "u1", at_end)
    memory.fill(POISON)
    return memory, MARGIN_BYTES if at_end else slack


def allocate(dice, call):
    """The bytes of each of a call's buffers, with the inputs filled in, and the index of each one's origin.

    The gaps in an input hold other random values, so reading one gives a wrong result.
    """
    memories, origins = {}, {}
    for buffer, (low, high) in call.buffer_extents().items():
        memories[buffer], start = fenced_buffer(dice, buffer, high - low)
        origins[buffer] = start - low
    for layout in [call.out, *call.inputs] if call.function == "paste" else call.inputs:
        low, high = layout.extent()
        origin = origins[layout.buffer]
        fill(dice, memories[layout.buffer][origin + low : origin + high], layout.dtype)
    return memories, origins
