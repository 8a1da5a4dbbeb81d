"""The crack check of model format 1. Stored models depend on every number here."""
