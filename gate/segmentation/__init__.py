"""The segmentation exam: one fixed network, trained on frames and graded on photographs."""
