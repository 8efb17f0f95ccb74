"""The paper's published figures, to be printed beside ours."""

from typing import NamedTuple

TITLE = "IAdet: Simplest human-in-the-loop object detection"
SETUP = "SSD300 from a COCO start, on all of PASCAL VOC 2007 and 2012, in real time on one TITAN V"


class Times(NamedTuple):
    images: int
    t_assisted: int
    t_unassisted: int
    ratio: float


class Precisions(NamedTuple):
    a: float
    n: float
    b: float
    a_over_n: float


TABLE_1 = {
    "aeroplane": Times(908, 2196, 3247, 0.676),
    "bicycle": Times(795, 2182, 2920, 0.747),
    "bird": Times(1095, 3138, 4302, 0.729),
    "boat": Times(689, 2562, 2966, 0.864),
    "bottle": Times(950, 3886, 4475, 0.868),
    "bus": Times(607, 1593, 2248, 0.709),
    "car": Times(1874, 5618, 8405, 0.668),
    "cat": Times(1417, 2770, 4600, 0.602),
    "chair": Times(1564, 6219, 7865, 0.790),
    "cow": Times(444, 1667, 2129, 0.783),
    "sheep": Times(421, 2007, 2558, 0.784),
}
TABLE_2 = {
    "aeroplane": Precisions(0.868, 0.915, 0.922, 0.948),
    "bicycle": Precisions(0.917, 0.936, 0.934, 0.979),
    "bird": Precisions(0.824, 0.859, 0.859, 0.959),
}

ABLATED_CLASS = "sheep"
TABLE_3 = {
    "R=1": TABLE_1[ABLATED_CLASS],
    "R=0.2": Times(421, 8059, 12790, 0.63),
    "R=5": Times(421, 572, 511, 1.11),
}
TABLE_4 = {
    "random": Times(421, 2948, 2558, 1.15),
    "smallerlr": Times(421, 2565, 2558, 1.003),
    "baseline": TABLE_1[ABLATED_CLASS],
    "frozen": Times(421, 1941, 2558, 0.758),
    "repeated": Times(421, 1705, 2558, 0.666),
    "fasterrcnn": Times(421, 1227, 2558, 0.479),
}
