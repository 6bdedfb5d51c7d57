gossip: {_target_: gossip.Gossip}
