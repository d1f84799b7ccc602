"""Frame features. A new one is a module with a `Feature` and a line in this table."""

FEATURES = {
    "mfcc": "workbench.engine.features.mfcc:Mfcc",
    "lfcc": "workbench.engine.features.lfcc:Lfcc",
    "cepstrum": "workbench.engine.features.cepstrum:Cepstrum",
    "lpc": "workbench.engine.features.lpc:Lpc",
    "plp": "workbench.engine.features.plp:Plp",
    "rasta_plp": "workbench.engine.features.plp:RastaPlp",
    "entropy": "workbench.engine.features.entropy:Entropy",
    "own": "workbench.engine.features.own:OwnFeature",
}
