"""scikit-learn splitters that keep all rows of a landslide in one fold."""

from lsmdb.splits.folds import KMeansFolds, RandomFolds

__all__ = ["KMeansFolds", "RandomFolds"]
