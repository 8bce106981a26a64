"""Fit a rule to weak labels, and keep the result only if it ranks unseen logs better."""

from strive_udf.fitting.data import Data
from strive_udf.fitting.procedure import DEFAULT_BUDGET, PROPOSERS, fit
from strive_udf.fitting.records import Fit, Labels, Trial

__all__ = ["DEFAULT_BUDGET", "PROPOSERS", "Data", "Fit", "Labels", "Trial", "fit"]
