"""Policies: networks trained to map gains to powers."""
