"""Finds the molds among unlabelled good tires, and learns what each looks like."""
