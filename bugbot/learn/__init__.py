"""Small neural nets, and the classifier and steering models made from them."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(
    __name__, ["classifier_training", "image_steering", "online", "retina", "steering_trainer"]
)
