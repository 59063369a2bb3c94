"""The baseline that relaxes the phases to a semidefinite matrix."""
