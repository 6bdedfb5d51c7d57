"""The measurements behind every score, each behind the contract in contract.py."""
