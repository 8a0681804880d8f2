"""Plans jobs for views of memory, and runs them.

transfer   one view to another
crop       many boxes of one view; `padding` handles those that cross its edge
join       many views to one

loop       two views -> the fewest nested loops
dtypes     two dtypes -> the finishing steps
overlap    whether two views share memory
jobs       prepares a job, and hands a call's work to the threads
"""
