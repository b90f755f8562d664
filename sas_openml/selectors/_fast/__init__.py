"""`sas_fast`: one small encoder and its personas, which learn to choose as `sas_plus` does.

Read `sas_fast.py` first. `student.py` holds all that a choice needs, `distillation.py` asks the
teacher and makes a first student from it, and `student_training.py` improves that student.
"""
