PAGES = []
ROUTES = []
