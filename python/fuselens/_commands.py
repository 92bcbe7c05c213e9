diff = edit = fuse = fusions = info = matches = profile = render = rule = shrink = support = values = verify = None
