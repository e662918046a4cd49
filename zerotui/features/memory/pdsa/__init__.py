"""This package holds Plan, Do, Study, Act cycles."""
