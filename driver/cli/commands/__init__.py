"""A module for each command of `tilehist`, and what their arguments share."""
