"""The fixed cases: slices, changes of layout, whole jobs, unequal batches and pastes from real pipelines."""

from functools import partial
from typing import Any

from numpy import s_

from .batches import Packed, Uneven
from .cases import Case, Crop, Join
from .pastes import Paste

COPIES = {
    "small": [
        Case("seed-example", "float32", (3, 2, 3), s_[1:2, -1:-3:-1, 0:3]),
        Case("shape-vector", "int32", (4,), s_[1:3]),
        Case("blazeface-scores", "float32", (896, 17), s_[:, 0:1]),
        Case("blazeface-boxes", "float32", (896, 17), s_[:, 1:3]),
        Case("blazeface-landmarks", "float32", (896, 17), s_[:, 5:]),
        Case("last-token-hidden", "float32", (1, 128, 768), s_[:, -1, :]),
        Case("rope-half-decode", "float16", (1, 32, 1, 128), s_[..., 64:]),
        Case("rank6-mixed", "float32", (2, 3, 4, 5, 6, 7), s_[:, 1:, ::2, ::-1, 1:5, ::3]),
    ],
    "rows": [
        Case("crop-224-rgb", "uint8", (480, 640, 3), s_[100:324, 200:424]),
        Case("crop-batch-nchw", "float32", (32, 3, 256, 256), s_[:, :, 16:240, 16:240]),
        Case("qkv-split", "float32", (1, 1024, 2304), s_[..., 768:1536]),
        Case("rope-half-prefill", "float16", (1, 32, 512, 128), s_[..., 64:]),
        Case("swin-patch-merge", "float32", (8, 56, 56, 96), s_[:, 0::2, 1::2, :]),
        Case("yolo-classes", "float32", (1, 25200, 85), s_[..., 5:]),
        Case("volume-patch", "float32", (4, 240, 240, 155), s_[:, 60:156, 60:156, 30:126]),
        Case("vflip-1080p", "uint8", (1080, 1920, 3), s_[::-1]),
    ],
    "gather": [
        Case("bgr-to-rgb-1080p", "uint8", (1080, 1920, 3), s_[..., ::-1]),
        Case("hflip-1080p", "uint8", (1080, 1920, 3), s_[:, ::-1]),
        Case("drop-alpha-720p", "uint8", (720, 1280, 4), s_[..., :3]),
        Case("green-channel-1080p", "uint8", (1080, 1920, 3), s_[..., 1]),
        Case("half-size-1080p", "uint8", (1080, 1920, 3), s_[::2, ::2]),
        Case("bayer-plane", "uint16", (3000, 4000), s_[0::2, 1::2]),
        Case("yolo-focus", "float32", (1, 3, 640, 640), s_[..., ::2, ::2]),
        Case("yolo-boxes", "float32", (1, 25200, 85), s_[..., :4]),
        Case("rope-interleaved", "float16", (1, 512, 16, 64), s_[..., ::2]),
        Case("stereo-left", "int16", (480000, 2), s_[:, 0]),
        Case("hflip-batch-nchw", "float32", (8, 3, 224, 224), s_[..., ::-1]),
        Case("lidar-xyz", "float32", (120000, 4), s_[:, :3]),
        Case("int8-stride2-nhwc", "int8", (1, 112, 112, 16), s_[:, ::2, ::2, :]),
    ],
    "large": [
        Case("large-crop", "float32", (8192, 8192), s_[512:-512, 512:-512]),
        Case("large-every-other", "float32", (8192, 8192), s_[:, ::2]),
        Case("large-reverse", "float64", (20000000,), s_[::-1]),
        Case("video-bgr-to-rgb", "uint8", (32, 1080, 1920, 3), s_[..., ::-1]),
    ],
    "square": [
        Case("square-f32-tiny", "float32", (4, 4), square=True),
        Case("square-f32-spectrogram", "float32", (201, 3000), square=True),
        Case("square-f32-hidden", "float32", (16, 768), square=True),
        Case("square-f16", "float16", (512, 4096), square=True),
        Case("square-i32", "int32", (1024, 1024), square=True),
        Case("square-f64-large", "float64", (4096, 4096), square=True),
        Case("square-f32-large", "float32", (8192, 8192), square=True),
    ],
}
VIEWS = [
    Case("hwc-to-chw-1080p", "uint8", (1080, 1920, 3), axes=(2, 0, 1)),
    Case("bgr-hwc-to-rgb-chw", "uint8", (640, 640, 3), s_[..., ::-1], axes=(2, 0, 1)),
    Case("chw-to-hwc", "float32", (3, 512, 512), axes=(1, 2, 0)),
    Case("crop-nchw-to-nhwc", "float32", (8, 64, 58, 58), s_[:, :, 1:-1, 1:-1], axes=(0, 2, 3, 1)),
    Case("transpose-2d", "float32", (2048, 2048), axes=(1, 0)),
    Case("square-of-columns", "float32", (25200, 85), s_[:, 2:4], square=True),
    Case("square-of-crop", "float32", (201, 3001), s_[:, :-1], square=True),
    Case("square-of-channel", "float32", (480000, 2), s_[:, 0], square=True),
]

CHW, NCHW, BGR = (2, 0, 1), (0, 3, 1, 2), s_[..., ::-1]
UNIT: dict[str, Any] = {"to": "float32", "scale": 1 / 255}
IMAGENET: dict[str, Any] = {
    "scale": (0.01712475, 0.017507, 0.01742919),
    "offset": (-2.117904, -2.035714, -1.804444),
}
Convert = partial(Case, to="float32", view_is_timed=True)
AUGMENT: dict[str, Any] = dict(axes=NCHW, over=(0, 2, 3), flip=2, to="float32", along=-3, **IMAGENET)
Stack, Concatenate = partial(Join, join="stack"), partial(Join, join="concatenate")
# fmt: off
JOBS: dict[str, list[Case]] = {
    "convert": [
        Convert("yolo-input", "uint8", (640, 640, 3), BGR, CHW, **UNIT),
        Convert("imagenet-centre", "uint8", (256, 341, 3), s_[16:240, 58:282], CHW, along=-3, **IMAGENET),
        Convert("frame-1080p-half", "uint8", (1080, 1920, 3), BGR, CHW, to="float16", along=-3, **IMAGENET),
        Convert("mobilenet-nhwc", "uint8", (300, 300, 3), BGR, scale=2 / 255, offset=-1),
        Convert("batch-nhwc", "uint8", (32, 224, 224, 3), **IMAGENET),
        Convert("video-clip", "uint8", (16, 256, 256, 3), s_[:, 16:240, 16:240], (3, 0, 1, 2),
                along=-4, **IMAGENET),
        Convert("vit-patches", "uint8", (14, 16, 14, 16, 3), axes=(0, 2, 4, 1, 3), along=-3, **IMAGENET),
        Convert("pcm-left", "int16", (480000, 2), s_[:, 0], scale=2**-15),
        Convert("output-to-bgr", "float32", (3, 1080, 1920), s_[::-1], (1, 2, 0), to="uint8", scale=255),
        Convert("dequantise-head", "int8", (84, 8400), axes=(1, 0), scale=0.0042, offset=0.53),
        Convert("ct-patch", "int16", (300, 512, 512), s_[100:228, 192:320, 192:320],
                scale=1 / 1400, offset=0.7),
        Convert("keypoints", "uint8", (1, 17, 3), s_[0, :, 1::-1], **UNIT),
    ],
    "crop": [
        Crop("cifar-augment", "uint8", (50000, 32, 32, 3), count=256, size=(None, 32, 32),
             margin=4, pad=0, **AUGMENT),
        Crop("imagenet-augment", "uint8", (1024, 256, 256, 3), count=32, size=(None, 224, 224), **AUGMENT),
        Crop("token-windows", "uint16", (100000000,), count=64, size=(1025,), over=(0,), to="int64"),
        Crop("volume-patches", "float32", (400, 320, 320), count=8, size=(64, 64, 64), over=(0, 1, 2)),
        Crop("slide-tiles", "uint8", (6000, 8000, 3), axes=CHW, count=16, size=(256, 256), over=(1, 2),
             margin=32, pad="reflect", **UNIT),
        Crop("shuffled-rows", "float32", (1000000, 64), count=4096, size=(None,), over=(0,)),
        Crop("keypoint-patches", "uint8", (1080, 1920), count=2000, size=(32, 32), over=(0, 1),
             margin=16, pad="edge", **UNIT),
        Crop("letterbox", "uint8", (360, 640, 3), BGR, CHW, begin=(-140, 0), size=(640, 640), over=(1, 2),
             pad=114, **UNIT),
    ],
    "join": [
        Stack("collate", "uint8", (224, 224, 3), axes=CHW, count=32, axis=0, to="float32", along=-3,
              **IMAGENET),
        Stack("cameras-to-batch", "uint8", (720, 1280, 3), s_[40:680, 320:960, ::-1], CHW, count=4, axis=0),
        Concatenate("yolo-focus-concat", "float32", (1, 3, 640, 640), axis=1,
                    parts=tuple(s_[..., row::2, column::2] for column in (0, 1) for row in (0, 1))),
        Concatenate("swap-halves-decode", "float32", (1, 32, 1, 128), axis=3,
                    parts=(s_[..., 64:], s_[..., :64])),
        Concatenate("boxes-and-score", "float32", (8400, 85), axis=1,
                    parts=(s_[:, :4], s_[:, 4:5], s_[:, 84:])),
        Concatenate("bgra-to-rgba", "uint8", (1080, 1920, 4), axis=2, parts=(s_[..., 2::-1], s_[..., 3:])),
        Stack("merge-planes", "uint8", (1080, 1920), count=3, axis=2),
    ],
}
UNEVEN: dict[str, list[Case]] = {
    "separate": [
        Uneven("sentences", "int64", (128,), shortest=(8,), count=256, pad=0),
        Uneven("prompts-left", "int32", (700,), shortest=(20,), count=32, box=(512,), align="end", pad=2,
               to="int64"),
        Uneven("speech-features", "float32", (1500, 80), shortest=(200, 80), count=16, pad=0),
        Uneven("audio-clips", "int16", (480000,), shortest=(40000,), count=8, box=(480000,), pad=0,
               to="float32", scale=2**-15),
        Uneven("detection-batch", "uint8", (800, 1066, 3), axes=CHW, shortest=(600, 640, 3), count=4, pad=0,
               to="float32", along=-3, **IMAGENET),
        Uneven("text-lines", "uint8", (48, 320, 3), BGR, CHW, shortest=(48, 60, 3), count=32,
               box=(3, 48, 320), pad=0, to="float32", scale=2 / 255, offset=-1),
        Uneven("random-crops", "uint8", (341, 341, 3), axes=CHW, shortest=(256, 256, 3), count=32,
               box=(3, 224, 224), align="random", flip=2, to="float32", along=-3, **IMAGENET),
    ],
    "packed": [
        Packed("arrow-tokens", "int32", (600,), shortest=(10,), rows=100000, count=64, box=(512,), pad=0,
               to="int64"),
        Packed("user-histories", "int32", (80,), shortest=(1,), rows=500000, count=1024, box=(50,),
               align="end", pad=0),
    ],
}
PASTES: list[Case] = [
    Paste("tiles-to-image", "float32", (35, 3, 288, 288), s_[:, :, 16:-16, 16:-16], (0, 2, 3, 1),
          canvas=(1080, 1700, 3), size=(256, 256), over=(0, 1), step=(256, 256), to="uint8", scale=255),
    Paste("label-tiles", "uint8", (256, 128, 128), canvas=(2048, 2048), size=(128, 128), over=(0, 1),
          step=(128, 128)),
    Paste("cache-append", "float16", (32, 8, 128), canvas=(32, 8, 1024, 128), size=(None, None), over=(0, 2)),
    Paste("overlap-add", "float32", (998, 400), canvas=(159920,), size=(400,), over=(0,), step=(160,),
          add=True, window=True),
    Paste("blend-volume", "float32", (27, 2, 64, 64, 64), canvas=(2, 128, 128, 128), size=(64, 64, 64),
          over=(1, 2, 3), step=(32, 32, 32), add=True, window=True),
    Paste("denoise-patches", "float32", (16129, 8, 8), canvas=(512, 512), size=(8, 8), over=(0, 1),
          step=(4, 4), add=True),
    Paste("heat-map", "float32", (500, 31, 31), canvas=(720, 1280), size=(31, 31), over=(0, 1), add=True),
]
# fmt: on

# The names that select several cases, and that have a mean.
GROUPS = {
    "copies": [case for cases in COPIES.values() for case in cases],
    **COPIES,
    "views": VIEWS,
    "jobs": [case for cases in JOBS.values() for case in cases],
    **JOBS,
    "uneven": [case for cases in UNEVEN.values() for case in cases],
    **UNEVEN,
    "paste": PASTES,
}
FAMILIES = ("copies", "views", "jobs", "uneven", "paste")
CASES = {case.name: case for family in FAMILIES for case in GROUPS[family]}
