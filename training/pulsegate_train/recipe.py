"""Every training step, in the order that they depend on each other."""

from collections.abc import Callable, Collection

import torch

from pulsegate_train.digest import sources
from pulsegate_train.ecg import calibration as ecg_calibration
from pulsegate_train.ecg import identity_net, liveness_net, qrs_net
from pulsegate_train.face import calibration as face_calibration
from pulsegate_train.face import identity_net as face_net
from pulsegate_train.face import locator_net, whitening
from pulsegate_train.fingerprint import calibration as finger_calibration
from pulsegate_train.fingerprint import (
    comparator_net,
    dense_net,
    descriptor_net,
    dnn,
    minutiae_net,
    pairing_net,
)
from pulsegate_train.fusion import egwo_svm, ssa_dbn, woa_ann
from pulsegate_train.iris import calibration as iris_calibration
from pulsegate_train.iris import mask_net as iris_mask_net
from pulsegate_train.sclera import calibration as sclera_calibration
from pulsegate_train.sclera import mask_net, vessel_net
from pulsegate_train.workspace import Workspace

STEPS: dict[str, tuple[Callable[[Workspace], None], ...]] = {
    "fingerprint": (
        minutiae_net.train,
        descriptor_net.train,
        pairing_net.train,
        comparator_net.train,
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
    "parallel": (ssa_dbn.train,),
    "face": (locator_net.train, face_net.train, whitening.train, face_calibration.calibrate),
    "iris": (iris_mask_net.train, iris_calibration.calibrate),
    "border": (egwo_svm.train,),
    "densenet": (dense_net.train, dnn.train),
}


def train(workspace: Workspace, parts: Collection[str]) -> None:
    # The sources are read now, so that an edit during the run is not taken for the code that ran.
    sources([__name__])
    for part, steps in STEPS.items():
        for step in steps if part in parts else ():
            torch.manual_seed(workspace.seed)
            step(workspace)
