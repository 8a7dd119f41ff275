"""From linalg to krnl loops with a schedule, and from those to loops and vectors."""
