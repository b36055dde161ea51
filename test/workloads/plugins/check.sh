cd /srv/services && stat -c "%n %U %a" * && cat *
