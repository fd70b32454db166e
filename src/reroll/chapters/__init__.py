"""What the notebooks use to tell their story: prose, figures and experiments."""
