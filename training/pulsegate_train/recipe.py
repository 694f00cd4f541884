"""Every training step, in the order that they depend on each other."""

from collections.abc import Callable, Collection

import torch

from pulsegate_train.ecg import calibration as ecg_calibration
from pulsegate_train.ecg import identity_net, liveness_net, qrs_net
from pulsegate_train.fingerprint import calibration as finger_calibration
from pulsegate_train.fingerprint import descriptor_net, judge_net, minutiae_net
from pulsegate_train.fusion import woa_ann
from pulsegate_train.sclera import calibration as sclera_calibration
from pulsegate_train.sclera import mask_net, vessel_net
from pulsegate_train.workshop import Workshop

STEPS: dict[str, tuple[Callable[[Workshop], None], ...]] = {
    "fingerprint": (
        minutiae_net.train,
        descriptor_net.train,
        judge_net.train,
        finger_calibration.calibrate,
    ),
    "ecg": (
        qrs_net.train,
        identity_net.train,
        ecg_calibration.calibrate,
        liveness_net.train,
        liveness_net.calibrate,
    ),
    "sclera": (mask_net.train, vessel_net.train, sclera_calibration.calibrate),
    "fusion": (woa_ann.train,),
}


def train(shop: Workshop, parts: Collection[str]) -> None:
    for part, steps in STEPS.items():
        for step in steps if part in parts else ():
            torch.manual_seed(shop.seed)
            step(shop)
