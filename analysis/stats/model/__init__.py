"""The model layer: from a study to a design matrix, to a fit, and to contrasts, joint tests and intervals."""
