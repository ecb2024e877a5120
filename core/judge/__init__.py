"""The optional model judge: its prompt, its client, its verdicts and their calibration."""
