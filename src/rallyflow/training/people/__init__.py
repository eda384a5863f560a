"""Training the person detector, on pictures that DETR labels and on rendered figures."""
