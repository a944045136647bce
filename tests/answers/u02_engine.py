from tests.support.answers import Right, Swap, Wrong

RECURSIVE = """
order, seen = [], set()
def visit(node):
    if node not in seen:
        seen.add(node)
        for parent in node.parents:
            visit(parent)
        order.append(node)
visit(root)
return order
"""
BY_LEVEL = """
order, seen = [root], {root}
for node in order:
    for parent in node.parents:
        if parent not in seen:
            seen.add(parent)
            order.append(parent)
return order[::-1]
"""
TWO_VISITS = """
order, seen, stack = [], set(), [(root, False)]
while stack:
    node, finish = stack.pop()
    if finish:
        order.append(node)
    elif node not in seen:
        seen.add(node)
        stack.append((node, True))
        stack.extend((parent, False) for parent in node.parents)
return order
"""
MARKED_WHEN_PUSHED = """
order, seen, stack = [], {root}, [(root, False)]
while stack:
    node, finish = stack.pop()
    if finish:
        order.append(node)
        continue
    stack.append((node, True))
    for parent in node.parents:
        if parent not in seen:
            seen.add(parent)
            stack.append((parent, False))
return order
"""
EVERY_ROUTE = """
visits = [root]
for node in visits:
    visits.extend(node.parents)
return list(dict.fromkeys(reversed(visits)))
"""
KAHN = """
users, stack = {id(root): 0}, [root]
while stack:
    for parent in stack.pop().parents:
        if id(parent) not in users:
            stack.append(parent)
        users[id(parent)] = users.get(id(parent), 0) + 1
order = [root]
for node in order:
    for parent in node.parents:
        users[id(parent)] -= 1
        if not users[id(parent)]:
            order.append(parent)
return order[::-1]
"""
IN_GRAD = """
order = topological_order(self)
for node in order:
    if node.grad_fn:
        node.grad = None
self.grad = grad if self.grad is None else self.grad + grad
for node in reversed(order):
    if node.grad_fn:
        for parent, share in zip(node.parents, node.grad_fn(node.grad)):
            if parent.requires_grad:
                if parent.grad is None:
                    parent.grad = np.zeros_like(parent.data)
                parent.grad += share
"""
EAGER = """
stack = [(self, grad)]
while stack:
    node, g = stack.pop()
    if node.grad_fn:
        stack.extend(zip(node.parents, node.grad_fn(g)))
    elif node.requires_grad:
        node.grad = g.copy() if node.grad is None else node.grad + g
"""
ADD = "pending[parent] = pending[parent] + share if parent in pending else share"
STORE = "np.array(g if node.grad is None else node.grad + g)"
ORDER, BACKWARD = "topological_order", "Tensor.backward"

ANSWERS = [
    Wrong(ORDER, RECURSIVE, None, "deep"),
    Wrong(ORDER, BY_LEVEL, "value", "shortcuts"),
    Wrong(ORDER, MARKED_WHEN_PUSHED, "value", "shortcuts"),
    Wrong(ORDER, EVERY_ROUTE, "value", "many diamonds"),
    Wrong(ORDER, TWO_VISITS.replace("return order", "return order[::-1]"), "value"),
    Wrong(ORDER, TWO_VISITS.replace("seen.add(node)", "pass"), "value", "used twice"),
    Wrong(ORDER, TWO_VISITS.replace("not in seen", "not in order"), "value", "many diamonds"),
    Wrong(ORDER, TWO_VISITS.replace("return order", ""), "value"),
    Right(ORDER, TWO_VISITS),
    Right(ORDER, KAHN),
    Wrong(BACKWARD, Swap(ADD, "pending[parent] = share"), "scale", "used twice"),
    Wrong(
        BACKWARD,
        Swap("pending[parent] + share", "np.add(pending[parent], share, out=pending[parent])"),
        "scale",
        "shared array",
    ),
    Wrong(BACKWARD, Swap(STORE, "np.array(g)"), "scale", "called twice"),
    Wrong(
        BACKWARD, Swap(STORE, "g if node.grad is None else node.grad + g"), "value", "own memory"
    ),
    Wrong(BACKWARD, Swap("{self: grad}", "{self: np.ones(self.shape)}"), "value", "explicit grad"),
    Wrong(BACKWARD, Swap("reversed(topological_order(self))", "topological_order(self)"), "zero"),
    Wrong(BACKWARD, IN_GRAD.replace("node.grad = None", "pass"), "scale", "called twice"),
    Wrong(BACKWARD, IN_GRAD.replace("if parent.requires_grad", "if True"), None, "constants"),
    Wrong(
        BACKWARD,
        IN_GRAD.replace(" if self.grad is None else self.grad + grad", ""),
        "scale",
        "leaf",
    ),
    Wrong(BACKWARD, EAGER, "value", "many diamonds"),
    Right(BACKWARD, IN_GRAD),
    Right(BACKWARD, Swap(STORE, "g.copy() if node.grad is None else node.grad + g")),
    Wrong(
        "Tensor.backward",
        Swap("node.grad + g)", "node.grad + g, np.float32)"),
        "zero",
        "tiny gradient",
    ),
]
