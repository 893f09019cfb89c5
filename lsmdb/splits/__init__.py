"""Folds: scikit-learn splitters that keep a landslide whole, and folds of whole periods."""

from lsmdb.splits.folds import KMeansFolds, RandomFolds
from lsmdb.splits.periods import consecutive_blocks, period_folds

__all__ = ["KMeansFolds", "RandomFolds", "consecutive_blocks", "period_folds"]
