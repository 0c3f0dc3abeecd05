"""The networks over tokens that only essay runs of format 1 have. They predict as before, and train nothing."""
