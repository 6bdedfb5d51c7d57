evenness: {_target_: house_rules.Evenness, power: 1.0}
