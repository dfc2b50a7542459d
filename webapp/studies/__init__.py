"""Real-or-fake studies, after section 6.2 of Tan et al."""
