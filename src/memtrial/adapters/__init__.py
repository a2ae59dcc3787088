"""One file a framework or product, written on its maker's package.

An adapter runs in an environment of its own, where memtrial's dependencies are not installed. So it may import
pydantic, this folder, and the modules chunks, errors, parts, records and text. It imports its package inside its
methods.
"""
