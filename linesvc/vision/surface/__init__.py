"""The crack check: HOG and LBP features, one SVM for each, and their fused score."""
