"""Estimating a sweep's cost, dividing it into tasks, and running them on threads or a cluster."""
