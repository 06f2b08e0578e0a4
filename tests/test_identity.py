import pytest

from casehub import LOCAL, InvalidInput, PermissionDenied, Principal


def test_a_principal_starts_in_the_default_tenant_with_no_roles():
    ana = Principal("ana")
    assert (ana.tenant, ana.groups, ana.roles) == ("default", set(), set())


def test_the_local_principal_is_an_admin_of_the_default_tenant():
    assert (LOCAL.tenant, LOCAL.has_role("admin")) == ("default", True)


def test_admin_includes_operator_and_not_the_other_way_round():
    Principal("root", roles=["admin"]).require_role("operator", "start a case")
    with pytest.raises(PermissionDenied, match='"op" needs the role "admin" to erase'):
        Principal("op", roles=["operator"]).require_role("admin", "erase")


def test_a_group_is_not_a_role():
    assert not Principal("ana", groups=["admin"]).has_role("admin")


def test_not_even_an_admin_acts_in_another_tenant():
    with pytest.raises(PermissionDenied, match='tenant "acme" and cannot act in "Acme"'):
        Principal("root", tenant="acme", roles=["admin"]).require_tenant("Acme")


def test_a_principal_cannot_be_changed_afterwards():
    roles = {"operator"}
    ana = Principal("ana", roles=roles)
    roles.add("admin")
    with pytest.raises(AttributeError):
        ana.tenant = "acme"
    assert {ana} == {Principal("ana", roles=["operator"])}


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"id": ""}, "principal's id"),
        ({"id": "ana", "tenant": None}, "principal's tenant"),
        ({"id": "ana", "groups": "leads"}, 'write {"leads"}'),
        ({"id": "ana", "roles": [1]}, "each of a principal's roles"),
    ],
)
def test_a_bad_field_is_refused_by_name(fields, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        Principal(**fields)
