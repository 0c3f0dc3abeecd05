"""The bundle that scores in an offline Kaggle kernel."""
