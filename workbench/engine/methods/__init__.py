"""Kinds of model. A new one is a module with a `Method` and a line in this table."""

METHODS = {
    "gmm": "workbench.engine.methods.gmm:Gmm",
    "fused": "workbench.engine.methods.fused:Fused",
    "gaussian": "workbench.engine.methods.gaussian:Gaussian",
    "ubm": "workbench.engine.methods.ubm:Ubm",
    "by-condition": "workbench.engine.methods.by_condition:ByCondition",
    "descriptor": "workbench.engine.methods.descriptor:Descriptor",
    "pretrained": "workbench.engine.methods.pretrained:Pretrained",
    "good-only": "workbench.engine.methods.good_only:GoodOnly",
    "scikit-learn": "workbench.engine.methods.estimator:Estimator",
}
