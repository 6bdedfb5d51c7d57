"""Clusterings that are small decision trees."""
