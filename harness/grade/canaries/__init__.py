"""Tests of our own, added beside a task's, whose results are known. A forged run gets them wrong."""
