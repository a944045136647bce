"""Training for the rare class and the worst group, not just for the average."""

from .checkpoint import load_checkpoint, save_checkpoint
from .dfr import retrain_last_layer, train_robust
from .dro import EMAGroupLoss, GroupDROState, group_dro_loss, group_weighted_ce, sample_losses
from .groups import (
    balanced_group_weights,
    group_ids,
    iterate,
    stratified_group_split,
    worst_group_acc,
)
from .imbalance import focal_loss, gce_loss, ldam_loss, logit_adjusted_ce, reweighted_ce
from .penalties import irm_penalty, spectral_decoupling, vrex_penalty
from .priors import (
    class_balanced_weights,
    class_counts,
    effective_number_weights,
    ldam_margins,
    log_class_prior,
)
from .training import average_loss, evaluate, features, fit
