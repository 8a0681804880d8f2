"""The names that a Cython file declares and uses, according to Cython's own parser."""

import builtins
import re
from functools import cache

from Cython.Compiler import ExprNodes, Nodes
from Cython.Compiler.TreeFragment import parse_from_strings

INCLUDE = re.compile(r'^include "(.*)"', re.M)
BUILT_IN = {*dir(builtins), "NULL", "Py_ssize_t", "ptrdiff_t", "size_t", "ssize_t"}
NAMED_DECLARATIONS = (
    Nodes.CNameDeclaratorNode,
    Nodes.CStructOrUnionDefNode,
    Nodes.CEnumDefNode,
    Nodes.CEnumDefItemNode,
    Nodes.FusedTypeNode,
    Nodes.DefNode,
)


@cache
def parse(path):
    """The file's own statements, and the files that it includes."""
    text = path.read_text()
    tree = parse_from_strings(path.stem, INCLUDE.sub("", text))
    return tree.body, [path.parent / name for name in INCLUDE.findall(text)]


def children(node):
    # The parser leaves these types and lengths out of `child_attrs`.
    for attribute in {*node.child_attrs, "base_type", "declarator", "dimension"}:
        value = getattr(node, attribute, None)
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, Nodes.Node):
                yield child


def assigned_names(target):
    if isinstance(target, ExprNodes.SequenceNode):
        return {name for part in target.args for name in assigned_names(part)}
    return {target.name} if isinstance(target, ExprNodes.NameNode) else set()


def is_untyped_argument(node):
    """The parser takes the name of such an argument for a type."""
    return isinstance(node, Nodes.CArgDeclNode) and getattr(node.declarator, "name", None) == ""


def declared_by(node):
    if isinstance(node, NAMED_DECLARATIONS):
        return {node.name}
    if isinstance(node, Nodes.CClassDefNode):
        return {node.class_name}
    if isinstance(node, Nodes.FromCImportStatNode):
        return {alias or name for _, name, alias in node.imported_names}
    if isinstance(node, Nodes.CImportStatNode):
        return {node.as_name or node.module_name.split(".")[0]}
    if isinstance(node, Nodes.FromImportStatNode):
        return {target.name for _, target in node.items}
    if isinstance(node, Nodes.SingleAssignmentNode):
        return assigned_names(node.lhs)
    if isinstance(node, Nodes.CascadedAssignmentNode):
        return {name for target in node.lhs_list for name in assigned_names(target)}
    if is_untyped_argument(node):
        return {node.base_type.name}
    return assigned_names(getattr(node, "target", None))  # Of `for`, `with` or `except`.


def inner_scope(node):
    """The children whose declarations the rest of the file cannot see."""
    if isinstance(node, Nodes.CFuncDefNode | Nodes.CClassDefNode):
        return [node.body]
    if isinstance(node, Nodes.CFuncDeclaratorNode):
        return node.args
    if isinstance(node, Nodes.DefNode | Nodes.CStructOrUnionDefNode):
        return list(children(node))
    return []


def outer_names(node):
    outer = [child for child in children(node) if child not in inner_scope(node)]
    return declared_by(node).union(*map(outer_names, outer))


def all_names(node):
    return declared_by(node).union(*map(all_names, children(node)))


def used_names(node):
    """The names that `node` uses, less those that are local to a function."""
    names = set().union(*map(used_names, children(node)))
    if isinstance(node, ExprNodes.NameNode):
        names.add(node.name)
    elif isinstance(node, Nodes.CSimpleBaseTypeNode) and node.name and not node.is_basic_c_type:
        names.add(node.module_path[0] if node.module_path else node.name)
    elif isinstance(node, Nodes.FuncDefNode):
        names -= all_names(node)
    return names


def provided_names(path):
    body, included = parse(path)
    return outer_names(body).union(*map(provided_names, included))


def undeclared_names(path):
    """The names that a file uses, but neither defines, imports, nor gets from the files that it includes."""
    body, _ = parse(path)
    return used_names(body) - provided_names(path) - BUILT_IN
