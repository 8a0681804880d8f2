"""Draw a call of any operation, and a machine to run it on."""

from fuzzing.boxes import draw_crop, draw_paste
from fuzzing.copies import draw_copy, draw_slice, draw_square, draw_strided_slice
from fuzzing.joins import draw_concatenate, draw_stack, draw_unequal_stack
from fuzzing.sizes import most_bytes

# Each operation's function, and its weight. One with more paths through the engine is drawn more often.
OPERATIONS = {
    "slice": (draw_slice, 1),
    "strided_slice": (draw_strided_slice, 1),
    "square": (draw_square, 1),
    "copy": (draw_copy, 4),
    "crop": (draw_crop, 4),
    "stack": (draw_stack, 2),
    "concatenate": (draw_concatenate, 2),
    "unequal_stack": (draw_unequal_stack, 2),
    "paste": (draw_paste, 3),
}
NEW_OPERATIONS = ["unequal_stack", "paste"]


def draw_operation(dice):
    names = dice.options.operations or OPERATIONS
    allowed = [name for name in names if not (dice.options.old_api and name in NEW_OPERATIONS)]
    return dice.choices(allowed, [OPERATIONS[name][1] for name in allowed])[0]


def draw_call(dice, operation):
    draw = OPERATIONS[operation][0]
    while True:
        call = draw(dice)
        if sum(high - low for low, high in call.buffer_extents().values()) <= most_bytes(dice):
            return call


def draw_machine(dice):
    """The keywords of `machine`. None of them depends on another, or on the call."""
    # Small caches get extra weight, since only they make a small call stream.
    cache = dice.magnitude(4 << 10, dice.pick([16 << 10, 1 << 30]))
    tile = dice.magnitude(16, 64 << 10) if dice.chance(0.4) else None
    threads = dice.pick([1, 2, 2, 3, 3, 4, 7]) if dice.chance(0.25) else None
    return {"cache": cache, "tile": tile, "threads": threads}
