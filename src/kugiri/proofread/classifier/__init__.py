"""Classifiers that predict a sentence's edit class (its level): two back ends, their training and evaluation."""
