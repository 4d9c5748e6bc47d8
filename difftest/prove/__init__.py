"""Refinement for all inputs. docs/proofs.md says what a proof covers and what it trusts."""
