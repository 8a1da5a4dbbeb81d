"""Times the inspection beside two yardsticks: one demosaic, and a job built from libraries."""
